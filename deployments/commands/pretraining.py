"""The command that makes the weights of the model `pretrained`."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from rollcast.deployments import terminal
from rollcast.deployments.commands.studies import Workspace, stated
from rollcast.forecasting.settings.file import default_workspace

Count = Annotated[int | None, Parameter(validator=validators.Number(gte=2))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0))]


def pretrain(
    *, rounds: Count = None, series: Count = None, seed: Seed = 0, workspace: Workspace = None
) -> None:
    """Train the shipped network again, from simulated histories. Forecasting does not need this.

    An interrupted run resumes where it stopped. The defaults made the shipped weights.

    Args:
        rounds: How many times to simulate fresh histories and learn from them.
        series: Histories in each of a round's hundred or so simulations.
        seed: The same seed gives the same weights on the same machine.
    """
    from rollcast.deployments.session import flow_session

    # Its matrices are large enough for oneDNN, which saves a fifth of the time.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    workspace = (workspace or Path(default_workspace())).resolve()
    with flow_session(workspace):
        from rollcast.flows import pretrain as flow
        from rollcast.forecasting.pretraining.training import Recipe

        recipe = Recipe(**stated(rounds=rounds, series=series, seed=seed))
        weights = flow.pretrain(recipe, workspace=workspace)
        terminal.say(f"Weights: {terminal.shortened(weights)}")
