"""The runner of the inside of instruction selection."""

from dataclasses import dataclass

from passexplorer.ir.dag_nodes import ONLY_DAGS
from passexplorer.runners.runner import Need, Runner


@dataclass(frozen=True)
class DagRunner(Runner):
    """Stands for whoever selected the instructions. There is no IR to analyse or to run again."""

    outer_runner: str

    @property
    def name(self) -> str:
        """The name of the runner that ran the whole step."""
        return self.outer_runner

    def why_not(self, need: Need) -> str:
        """Why no need can be met: there are only DAGs here."""
        del need
        return ONLY_DAGS
