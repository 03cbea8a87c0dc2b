"""A post with the words that move a model's prediction, or those that move its disagreement."""

import html

import streamlit as st

from dissensus.findings.record import paragraph
from dissensus.findings.review import highlights_finding, words_finding
from dissensus.review.explanations import Highlights, highlight
from dissensus.workspace.run import Run
from pages.widgets import cached, text
from pages.widgets.show import choose_one

RAISES, LOWERS = "213, 94, 0", "0, 114, 178"
# The change that gets the full colour, unless some word's is larger. Tiny ones must look tiny.
FULL = {"prediction": 0.1, "disagreement": 0.04}


def show(
    run: Run, post: str, context: object = None, item: str | None = None, *, blurred: bool = False
) -> None:
    """One panel of a post's words. For an `item`, by the model that didn't see it."""
    if not run.reads_text:
        text.note("Only this judge's answers are here, so it can't be asked which words matter.")
        return
    with text.errors_as_messages():
        context = context if isinstance(context, str) and context else None
        result = _highlight(run, post, context, item)
        side = choose_one(
            "Words to highlight",
            FULL,
            format_func="Words that move the {}".format,
            label_visibility="collapsed",
            key="highlights:side",
        )
        kind = "post blurred" if blurred else "post"
        st.html(f'<p class="{kind}" dir="auto">{_marked(result, side)}</p>')
        colours = words_finding(result, side, slight=FULL[side] / 8)
        text.note(paragraph(colours, highlights_finding(result)))


@cached.cached("Leaving out each word in turn", most=cached.POSTS_REMEMBERED)
def _highlight(run: Run, post: str, context: str | None, item: str | None) -> Highlights:
    return highlight(cached.opened(run).model_for(item), post, context)


def _marked(result: Highlights, side: str) -> str:
    """The weighed words, in the whole post or in the passage that it is judged by."""
    full, parts = max(FULL[side], result.pieces[side].abs().max()), []
    place, last = result.passage or (0, len(result.text))
    for start, end, change in result.pieces[["start", "end", side]].itertuples(index=False):
        shade = f"rgba({RAISES if change > 0 else LOWERS}, {0.6 * abs(change) / full:.2f})"
        parts += [
            html.escape(result.text[place:start]),
            f'<span class="weighed" style="background: {shade}" title="{change:+.3f}">',
            f"{html.escape(result.text[start:end])}</span>",
        ]
        place = end
    return "".join(parts) + html.escape(result.text[place:last])
