"""The result of the blind review."""

from ror_assets.defs.sources import listing
from ror_assets.defs.step import Step, step
from ror_assets.defs.work import Work
from ror_assets.project.settings.recipe import Recipe
from ror_assets.review.results import Match, Standing, export_winner, read_results, why_no_winner

WINNER_FILE = "final_submission.csv"


@step(
    "incidents",
    sources=lambda project: listing(project, *project.review.glob("votes.sqlite*")),
    by_default=lambda project: False,
)
def ab_results(work: Work) -> None:
    """The ranking from `ror review`, its tests and the raters' agreement. The winner becomes the final submission."""
    results, final = read_results(work.project.review), work.project.out / WINNER_FILE
    work.write(Standing, results.ranking)
    work.write(Match, results.matches, "ab_matches")
    if results.winner:
        export_winner(work.project.review, work.output(final))
    else:
        final.unlink(missing_ok=True)
    work.note({"winner": results.winner or why_no_winner(results), "significant": results.clear})
    work.note({"raters": results.agreement.raters, "votes": results.agreement.votes, "kappa": results.agreement.kappa})


def steps(recipe: Recipe) -> list[Step]:
    return [ab_results]
