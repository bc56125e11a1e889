# Deploys a recipe to a Prefect work pool. Copy it beside the recipe, set the folder below, and run there:
#
#   prefect work-pool create evenhand --type process
#   prefect deploy --all
#   prefect worker start --pool evenhand
#
# Give providers' keys to the worker's environment. Whatever is written here is stored on the server.
pull:
  # The folder on the worker that holds the recipe. It must last between runs: the ledger is kept below it.
  - prefect.deployments.steps.set_working_directory:
      directory: /srv/my-dataset

deployments:
  - name: my-dataset
    entrypoint: evenhand.flows.orchestration.flow.build_flow
    parameters:
      recipe: data_manifest.yaml
    # A work pool follows this schedule. The recipe's own is for "evenhand serve".
    schedules:
      - cron: "0 3 * * *"
        timezone: Europe/London
    # A run that falls due while another is going is cancelled, so missed runs do not pile up.
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: evenhand
      job_variables:
        env:
          DO_NOT_TRACK: "1"   # Prefect is imported before evenhand can turn its analytics off
