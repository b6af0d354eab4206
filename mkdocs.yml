site_name: Rollcast
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another site.
use_directory_urls: false  # The built pages then open from disk.
hooks: [docs/site_files.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Rollcast: README.md
  - Start here:
      - docs/tutorial.md
      - docs/moving.md
      - docs/glossary.md
  - How to:
      - Add prices, promotions and holidays: docs/drivers.md
      - docs/planning.md
      - Make totals add up: docs/totals.md
      - docs/scheduling.md
      - docs/notifications.md
      - docs/guards.md
      - docs/rollback.md
      - Read from and publish to a database: docs/databases.md
      - Read from a bucket: docs/storage.md
      - Work in Python: docs/python.md
      - docs/own-models.md
      - docs/comparing.md
      - docs/mlflow.md
      - docs/servers.md
      - Forecast very many series: docs/scaling.md
  - Reference:
      - docs/settings.md
      - docs/data.md
      - docs/report.md
      - docs/publications.md
      - docs/runs.md
      - docs/models.md
      - examples/README.md
      - CHANGELOG.md
  - How it works:
      - docs/evaluation.md
      - docs/pretrained.md
      - Model card: forecasting/models/pretrained/MODEL_CARD.md
      - docs/networks.md
      - docs/ensembles.md
      - docs/benchmarks.md
      - docs/costs.md
  - Working on Rollcast:
      - docs/architecture.md
      - docs/adding-a-model.md
