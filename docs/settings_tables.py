"""Write the tables of settings.md from the settings' own docstrings."""

from benchmarks.harness import put_in_docs
from rollcast.deployments.flags import GROUPS, explanation


def tables() -> dict[str, str]:
    written = {}
    for settings, group in GROUPS.items():
        rows = [f"| `{name}` | {explanation(one)} |" for name, one in settings.model_fields.items()]
        lines = ["", "| setting | meaning |", "|---|---|", *rows, ""]
        written[f"settings: {group.name.lower()}"] = "\n".join(lines)
    return written


if __name__ == "__main__":
    put_in_docs(**tables())
