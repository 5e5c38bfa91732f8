"""Candidates from the specialists, and the judge that picks among them.

The steps, in order: `candidates.answer_items`, `routing.routing_table`, `hearing.hear`, `calibration.fit`,
`verdicts.decide`, and the edits in `grounding`. Only the first and the third use a model.
"""
