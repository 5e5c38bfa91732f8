"""A run in which every asset is fresh asks no model, and so would not notice that a server has other weights."""

from ror_assets.project.layout import Project


def require_served_weights(project: Project) -> None:
    for settings in (one for one in project.recipe.models.values() if one.server):
        # Imported late, as the client takes a second.
        from ror_assets.vlm.server.weights import require_same_weights

        require_same_weights(settings, project.stores, only_known=True)
