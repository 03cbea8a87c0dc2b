"""A room while it votes. Who voted how is only ever in this process's memory."""

import secrets
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from dissensus.agreement.items import texts_of
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, DissensusError
from dissensus.data.dataset import KEYS
from dissensus.data.wording import quoted
from dissensus.review.poll import Poll
from dissensus.review.room import RoomResults

MOST_VOTERS, MOST_TRAITS, MOST_ANSWERS = 500, 2, 8
CODE_LETTERS, CODE_LENGTH = "ABCDEFGHJKMNPQRSTUVWXYZ23456789", 6  # none is mistaken for another


@dataclass(frozen=True)
class Prompts:
    """What the presenter has the phones say.

    Attributes:
        question: stands over each post's labels.
        note: is read before joining.
        traits: up to two things that people may say about themselves, each with its answers.
    """

    question: str
    note: str
    traits: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self.question.strip() and self.note.strip()):
            raise DissensusError("A room needs a question and a content note.")
        if len(self.traits) > MOST_TRAITS:
            raise DissensusError(f"A room can ask people {MOST_TRAITS} things about themselves.")
        for trait, answers in self.traits.items():
            if trait in KEYS:
                raise DissensusError(f"A dataset keeps the name {quoted([trait])} for itself.")
            if not 2 <= len(set(answers)) == len(answers) <= MOST_ANSWERS:
                raise DissensusError(
                    f"{quoted([trait])} needs 2 to {MOST_ANSWERS} different answers."
                )


@dataclass
class Voter:
    """Someone who has joined.

    Attributes:
        name: a random one, which is all that the dataset knows them by.
        answers: their label for each post that they have been through; None if they skipped it.
    """

    traits: dict[str, str]
    name: str = field(default_factory=lambda: f"voter-{secrets.token_hex(5)}")
    answers: dict[str, str | None] = field(default_factory=dict)

    @property
    def votes(self) -> dict[str, str]:
        """Their answers, without the skips."""
        return {post: label for post, label in self.answers.items() if label is not None}


class Turnout(NamedTuple):
    """How many people have `joined` and `finished`, and how many `votes` each post has."""

    joined: int
    finished: int
    votes: list[int]


class Room:
    """One poll that people join, vote in, and then see revealed. Any thread may use it.

    A `token` is the secret in someone's cookie.

    Attributes:
        code: the secret part of its address.
        results: once it is `revealed`, unless no post has five votes.
    """

    def __init__(self, poll: Poll, prompts: Prompts) -> None:
        self.poll, self.prompts = _for_an_audience(poll), prompts
        self.code = "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH))
        self.revealed = False
        self.results: RoomResults | None = None
        self._voters: dict[str, Voter] = {}
        self._resets = 0
        self._lock = threading.Lock()

    @property
    def stage(self) -> str:
        """A value that changes whenever every phone must be redrawn."""
        return f"{self._resets}-{'revealed' if self.revealed else 'open'}"

    def voter(self, token: str) -> Voter | None:
        """Whoever joined with this secret."""
        return self._voters.get(token)

    def join(self, token: str, traits: Mapping[str, str]) -> None:
        """Let someone in. Joining again changes their traits, and keeps their votes."""
        with self._lock:
            if self.revealed:
                return
            if token not in self._voters and len(self._voters) >= MOST_VOTERS:
                raise DissensusError(f"This room is full: it holds {MOST_VOTERS} people.")
            self._voters.setdefault(token, Voter({})).traits = dict(traits)

    def answer(self, token: str, post: str, label: str | None) -> None:
        """Record a vote or a skip, in place of any earlier one. After the reveal, it's too late."""
        with self._lock:
            if (voter := self.voter(token)) and not self.revealed:
                voter.answers[post] = label

    def turnout(self) -> Turnout:
        """All that may be seen before the reveal."""
        with self._lock:
            voters, posts = self._voters.values(), self.poll.posts
            votes = Counter(post for voter in voters for post in voter.votes)
            finished = sum(len(voter.answers) == len(posts) for voter in voters)
            return Turnout(len(voters), finished, [votes[post] for post in posts])

    def reveal(self) -> None:
        """End the voting, and work out the results."""
        with self._lock:
            if not self.revealed:
                dataset = _as_dataset(self.poll, list(self._voters.values()), self.prompts)
                self.results = RoomResults.of(dataset) if dataset else None
                self.revealed = True

    def reset(self) -> None:
        """Forget everyone, and take votes again at the same address."""
        with self._lock:
            self.revealed, self.results, self._voters = False, None, {}
            self._resets += 1


def _for_an_audience(poll: Poll) -> Poll:
    """A tie outvotes nobody, and no camp is described in words from a real dataset's posts."""
    simulated = poll.dataset.wholly_simulated
    camps = [camp if simulated else replace(camp, concern=None) for camp in poll.camps]
    return replace(poll, dataset=poll.dataset.replace(ties="drop"), camps=camps)


def _as_dataset(poll: Poll, voters: Sequence[Voter], prompts: Prompts) -> Dataset | None:
    """The votes on the posts that have five, with nothing that singles anybody out."""
    rows = pd.DataFrame(
        [(post, voter.name, label) for voter in voters for post, label in voter.votes.items()],
        columns=KEYS,
    )
    rows = rows[rows.groupby("item")["label"].transform("size") >= MIN_GROUP]
    if rows.empty:
        return None
    traits = pd.DataFrame(
        [voter.traits for voter in voters], [voter.name for voter in voters], list(prompts.traits)
    )
    traits = traits.loc[rows["annotator"].unique()].astype("str").apply(_without_small_groups)
    return Dataset(
        rows,
        poll.dataset.scale,
        items=texts_of(poll.dataset),
        annotators=traits.dropna(axis=1, how="all"),
        task=poll.dataset.task,
        confidential=True,
    )


def _without_small_groups(answers: pd.Series) -> pd.Series:
    return answers.where(answers.map(answers.value_counts()) >= MIN_GROUP)
