from evenhand.cli.output import Json, RecipePath, say, show


def command(recipe: RecipePath = "data_manifest.yaml", as_json: Json = False) -> None:
    """Write a commented starter recipe."""
    from evenhand.flows.init import init

    show(init(recipe), as_json, lambda done: say(f'Wrote {done.path}. Edit it, then run "evenhand plan".'))
