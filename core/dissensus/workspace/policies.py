"""The saved policies of each run."""

from dataclasses import asdict

from dissensus.data import DissensusError, unknown
from dissensus.data.files import read_json, reading, remove_file, write_json
from dissensus.review.policy import Policy
from dissensus.workspace.home import Home, check_name, folder_name
from dissensus.workspace.permissions import authorise
from dissensus.workspace.run import Run


class Policies:
    """Thresholds mean something only for the run that they were chosen on."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def all(self, run: Run) -> dict[str, Policy]:
        """A run's policies, by name."""
        found = {}
        for path in sorted((self._home.policies / run.id).glob("*.json")):
            with reading(path):
                fields = read_json(path)
                found[fields["name"]] = Policy(**fields["policy"])
        return found

    def get(self, run: Run, name: str) -> Policy:
        """The policy with this name."""
        if name not in (by_name := self.all(run)):
            raise unknown("policy", name, by_name, where=f'run "{run.name}"')
        return by_name[name]

    def save(self, run: Run, name: str, policy: Policy) -> None:
        """Store a policy. One that scripts may be applying is never replaced."""
        authorise(self._home, "save policy")
        check_name(name, "policy")
        policy.check_against(run.card().scale)
        with self._home.lock("policies"):
            if name in self.all(run):
                raise DissensusError(f'This run already has a policy called "{name}".')
            path = self._home.policies / run.id / f"{folder_name(name)}.json"
            write_json(path, {"name": name, "policy": asdict(policy)}, self._home.scratch)

    def delete(self, run: Run, name: str) -> None:
        """Delete a policy."""
        authorise(self._home, "delete policy")
        self.get(run, name)
        remove_file(self._home.policies / run.id / f"{folder_name(name)}.json")
