"""Prompts and pages are Jinja files beside the code that uses them, named by their path in the package."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

_TEMPLATES = Environment(
    loader=PackageLoader("ror_assets", "."),
    autoescape=select_autoescape(["html", "svg"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> str:
    """Fill a template such as `reasoning/traces/prompts/whole.jinja`. In `.html` files every value is escaped."""
    return _TEMPLATES.get_template(template).render(values).strip()
