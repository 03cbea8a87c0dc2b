"""A room's votes: what they show, what they hide, and when they are deleted."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dissensus import DissensusError, Selection, View
from dissensus.findings import room as findings
from dissensus.importing.demo.simulation import CAMPS
from dissensus.review.poll import ModelVotes, Poll
from dissensus.server.room import voting
from dissensus.server.room.presenter import Presenter
from dissensus.server.room.voting import Prompts, Room
from dissensus.server.workshop import Workshop
from tests.room.voters import fill
from tests.test_pages import open_page

PROMPTS = Prompts("Which?", "Rude words.", {"side": list(CAMPS), "number": ["odd", "even"]})
TWO_CAMPS = ["courteous"] * 11 + ["protective"] * 9


def revealed(poll, camps, seed=0):
    room = fill(Room(poll, PROMPTS), camps, seed)
    room.reveal()
    return room


def test_a_room_finds_its_planted_camps_and_each_person_their_own(poll):
    room = revealed(poll, TWO_CAMPS)
    camps = room.results.camps
    assert "camps" in camps.kind
    numbers = [camps.of(room.voter(str(n)).name).number for n in range(20)]
    own = numbers[0]
    assert np.mean((np.array(numbers) == own) == [True] * 11 + [False] * 9) >= 0.9
    voter = room.voter("0")
    told = findings.personal_findings(poll, voter.votes, room.results, voter.name)
    lost = room.results.outvoted.query("annotator == @voter.name")["outvoted"].sum()
    assert str(told.lead) == f"You were outvoted on {lost} of 10 posts."
    assert f"you are nearest {findings.camp_name(own)}" in str(told.camp)


def test_a_room_of_one_mind_is_seldom_told_that_it_has_camps(poll):
    rooms = [revealed(poll, ["courteous"] * 16, seed).results.camps for seed in range(6)]
    assert sum(camps is not None and camps.kind != "none" for camps in rooms) <= 1


def test_the_room_is_held_against_a_model_on_the_posts_that_both_decided(poll):
    results = revealed(poll, ["earnest"] * 5).results
    majority = results.votes.idxmax(axis=1)
    labels = {post: majority[post] for post in poll.posts[:4]}
    labels[poll.posts[0]] = "fine" if labels[poll.posts[0]] == "offensive" else "offensive"
    finding = findings.model_finding(results, ModelVotes("m", labels))
    assert "majority on 3 of the 4 posts" in str(finding)
    assert finding.items == [poll.posts[0]]


@pytest.mark.parametrize("seed", range(12))
def test_no_group_camp_or_split_is_of_under_five(poll, seed):
    rng, room = np.random.default_rng(seed), Room(poll, PROMPTS)
    fill(room, rng.choice(list(CAMPS), rng.integers(6, 30), p=[0.5, 0.3, 0.1, 0.1]), seed)
    for number in range(rng.integers(5)):
        room.join(str(number), {})
        for post in rng.choice(poll.posts, rng.integers(10)):
            room.answer(str(number), post, None)
    room.reveal()
    results = room.results
    sizes = [*results.votes.sum(axis=1)]
    for trait in results.dataset.traits:
        sizes += [*results.dataset.annotators[trait].value_counts()]
    if camps := results.camps:
        assert sum(len(card.members) for card in camps.cards) == len(results.dataset.annotators)
        sizes += [len(card.members) for card in camps.cards]
        sizes += [size for votes in camps.splits.values() for size in votes.sum(axis=1)]
    assert min(sizes) >= 5


def test_a_rare_answer_is_blanked_and_the_others_stay(poll):
    room = fill(Room(poll, PROMPTS), ["easygoing"] * 6 + ["earnest"] * 5 + ["courteous"] * 2)
    room.join("0", {})
    room.reveal()
    sides = room.results.dataset.annotators["side"].fillna("").value_counts().to_dict()
    assert sides == {"easygoing": 5, "earnest": 5, "": 3}
    with pytest.raises(DissensusError, match="could single someone out"):
        room.results.dataset.groups("side", "number")


def test_under_five_people_see_no_splits_and_are_placed_among_the_annotators(poll):
    room = revealed(poll, ["earnest"] * 4)
    assert room.results is None
    assert "dataset's annotators" in str(
        findings.personal_findings(poll, room.voter("0").votes).lead
    )


def test_votes_that_arrive_together_all_count_once_and_none_after_the_reveal(poll):
    room = Room(poll, PROMPTS)

    def vote_twice(token):
        for post in [*poll.posts, *poll.posts]:
            room.join(token, {})
            room.answer(token, post, "fine")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(vote_twice, map(str, range(100))))
    assert room.turnout() == (100, 100, [100] * 10)
    room.reveal()
    vote_twice("late")
    room.answer("0", poll.posts[0], "offensive")
    assert room.turnout().joined == 100
    assert set(room.voter("0").votes.values()) == {"fine"}
    assert "Nobody was outvoted" in str(findings.room_finding(room.results))


def test_a_full_room_and_unusable_prompts_are_refused(poll, monkeypatch):
    monkeypatch.setattr(voting, "MOST_VOTERS", 2)
    with pytest.raises(DissensusError, match="room is full"):
        fill(Room(poll, PROMPTS), ["earnest"] * 3)
    for traits in ({"age": ["old"]}, {"age": ["a", "a"]}, {"annotator": ["a", "b"]}):
        with pytest.raises(DissensusError, match=r"different answers|keeps the name"):
            Prompts("Which?", "Note", traits)


@pytest.fixture
def presenter(workspace, poll):
    presenter = Presenter(Workshop.open(workspace).folder, "key")
    presenter.open(poll, PROMPTS)
    fill(presenter.room, TWO_CAMPS)
    presenter.reveal()
    return presenter


def stop_the_server(presenter):
    presenter._workshop.close()


@pytest.mark.parametrize("end", [Presenter.reset, Presenter.close, stop_the_server])
@pytest.mark.parametrize("kept", [False, True])
def test_the_votes_are_deleted_afterwards_unless_they_are_kept(presenter, workspace, end, kept):
    name = presenter.dataset
    assert workspace.datasets.load(name).confidential
    assert presenter._workshop.workspace_of("a visitor").datasets.names() == ["demo"]
    if kept:
        presenter.keep()
    end(presenter)
    assert workspace.datasets.names() == (["demo", name] if kept else ["demo"])


def test_the_next_workshop_deletes_a_killed_ones_votes(presenter, workspace):
    folder = presenter._workshop.folder
    folder.rename(folder.with_name("1_-99.0"))
    Workshop.open(workspace)
    assert workspace.datasets.names() == ["demo"]


def test_another_dataset_that_took_the_name_is_not_deleted(presenter, workspace, small):
    workspace.datasets.delete(name := presenter.dataset)
    workspace.datasets.save(name, small)
    presenter.close()
    assert name in workspace.datasets.names()


@pytest.mark.slow
def test_every_page_opens_the_votes_and_none_names_a_voter(presenter, workspace):
    def everything_on(app):
        assert not [error.stack_trace for error in app.exception]
        assert not [error.value for error in app.error]
        assert not [table for table in app.dataframe if "annotator" in table.value]
        tables = [table.value.to_csv() for table in app.dataframe]
        return " ".join([*tables, *(str(getattr(element, "proto", "")) for element in app.main)])

    pages = "overview data agreement clusters models jury rationales bias review"
    for page in pages.split():
        app = open_page(page, presenter.dataset, **{"chosen:form": "release"})
        shown = everything_on(app)
        for tab in [tab.label for tab in app.tabs]:
            app.session_state[f"{page}:tab"] = tab
            shown += everything_on(app.run())
        assert shown.strip()
        assert "1 person" not in shown and "chart-kappa" not in shown, page
        assert "voter-" not in shown.replace("\\", ""), page


def test_nothing_else_gives_a_voter_away(presenter, workspace, cli, tmp_path):
    votes = workspace.datasets.load(name := presenter.dataset)
    first = votes.annotators.index[0]
    for chosen in ({"most_active": 1}, {"exclude": [first]}, {"where": {"annotator": [first]}}):
        assert not View(name, selection=Selection(**chosen)).split_for(votes)[0].selection
    for command, *options in (
        ["release", "--out", tmp_path / "bundle"],
        ["release", "--out", tmp_path / "all.csv"],
        ["labels", "--form", "group", "--by", "side", "--out", tmp_path / "groups.csv"],
    ):
        assert "confidential" in cli.error(command, name, *options)
    cli.text("labels", name, "--out", tmp_path / "totals.csv")
    assert "too few to train" in cli.error("train", name, "--name", "r")
    with pytest.raises(DissensusError, match="can't be added to"):
        workspace.datasets.save(name, votes, new_version=True)


def test_groups_on_one_post_and_words_from_other_posts_are_not_shown(poll):
    real = Poll.of(poll.dataset.replace(simulated=False), poll.posts[:1], poll.camps)
    room = revealed(real, TWO_CAMPS)
    assert room.results.by_group("side").empty
    assert any(camp.concern for camp in poll.camps)
    assert not any(camp.concern for camp in room.poll.camps)


def test_votes_that_couldnt_be_deleted_are_tried_again(presenter, workspace, monkeypatch):
    def refuse(datasets, name):
        raise DissensusError("It is in use.")

    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="votes remain"):
        patch.setattr(type(workspace.datasets), "delete", refuse)
        stop_the_server(presenter)
    stop_the_server(presenter)
    assert workspace.datasets.names() == ["demo"]
