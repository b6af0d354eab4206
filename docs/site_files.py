"""A hook for MkDocs. The site has the repository's layout, so that a link works in both."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
PUBLISHED = (
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "docs/images/*",
    "deployments/prefect.yaml",
    "deployments/rollcast.service",
    "examples/README.md",
    "examples/texas_home_sales.csv",
    "forecasting/models/pretrained/MODEL_CARD.md",
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [str(path.relative_to(ROOT)) for pattern in PUBLISHED for path in ROOT.glob(pattern)]
    ours = [File(path, str(ROOT), config.site_dir, config.use_directory_urls) for path in paths]
    return Files(theme + ours)
