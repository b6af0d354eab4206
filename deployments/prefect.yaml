# Rollcast on a Prefect server of your own. See docs/scheduling.md.
#
#   export ROLLCAST_PROJECT=/srv/rollcast/rollcast.toml ROLLCAST_NAME=sales
#   prefect work-pool create rollcast --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool rollcast
name: rollcast

# The flows come from the installed package, so there is no code to fetch.
pull: []

definitions:
  deployment: &deployment
    name: "{{ $ROLLCAST_NAME }}"
    # An absolute path: a worker starts each run in a temporary folder.
    parameters:
      project: "{{ $ROLLCAST_PROJECT }}"
    work_pool:
      name: rollcast
      job_variables:
        env:
          DO_NOT_TRACK: "1"
          MLFLOW_DISABLE_TELEMETRY: "true"
          MLFLOW_MODEL_CATALOG_URI: ""
          PREFECT_LOGGING_EXTRA_LOGGERS: rollcast
          PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW: ignore

deployments:
  - <<: *deployment
    entrypoint: rollcast.flows.retrain.retrain
    schedules:
      - cron: "0 6 1 * *"
        timezone: UTC
  - <<: *deployment
    entrypoint: rollcast.flows.backtest.backtest
  - <<: *deployment
    entrypoint: rollcast.flows.forecast.forecast
  - <<: *deployment
    entrypoint: rollcast.flows.rollback.rollback
