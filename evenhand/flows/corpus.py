"""The pipeline. A claims dataset differs only in how it comes by its passages."""

from evenhand.flows.attribution import add_attribution
from evenhand.flows.pairs import Desk, Paired, generate_pairs
from evenhand.flows.passages import read_passages
from evenhand.flows.publish import audit_rows, publish_release
from evenhand.flows.robustness import add_robustness, any_unanswered, ask_paraphrases
from evenhand.flows.rows import assemble_rows
from evenhand.flows.run import Run, SourceFiles
from evenhand.flows.subset import Subset, gather_responses
from evenhand.release.read import Release


def prepare(run: Run, files: SourceFiles) -> list[Subset]:
    """All that needs no request, which is also all that `plan` does."""
    if run.recipe.kind == "claims":
        from evenhand.flows.claims import claim_passages

        passages, recorded = claim_passages(run, files)  # read, filter, fold, cluster, select, split
    else:
        passages, recorded = run.stage(read_passages, run, files)  # read, chunk, deduplicate, split
    return run.stage(gather_responses, run, passages, recorded)  # recorded text, the previous release


def pipeline(run: Run, files: SourceFiles, desk: Desk) -> tuple[Release, Paired]:
    subsets = prepare(run, files)
    paired = run.stage(generate_pairs, run, subsets, desk)  # ask, clean, balance, top up
    dataset = run.stage(assemble_rows, run, subsets, paired.choices)
    if run.recipe.attribution:
        dataset = run.stage(add_attribution, run, subsets, paired.choices, dataset)  # a class per generator
    if run.recipe.robustness:
        paraphrases = run.stage(ask_paraphrases, run, dataset, desk)
        dataset = run.stage(add_robustness, run, dataset, paraphrases)  # the test split, perturbed
        paired = paired._replace(unfinished=paired.unfinished or any_unanswered(paraphrases))
    gated = run.stage(audit_rows, run, subsets[0].passages, dataset)
    return run.stage(publish_release, run, paired, dataset, gated), paired
