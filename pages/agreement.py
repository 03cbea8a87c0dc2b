"""Agreement: whom the majority label leaves out, and whether that is a particular group."""

import streamlit as st

from dissensus.agreement import findings
from dissensus.agreement.groups import compare_groups, tukey
from dissensus.agreement.items import overruled_labels
from dissensus.figures.kappa_histogram import kappa_by_group, kappa_histogram
from dissensus.wording import number
from pages.widgets import agreement_rules, cached, state, task_comparison, text
from pages.widgets.show import chart, percent, pick_row, table

dataset = state.page_dataset()
headline = st.container()
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    trait = state.choose_trait("Split by", dataset, none="Nobody: show everyone")
    rules = agreement_rules.choose(dataset)
result = cached.measure_agreement(dataset, **vars(rules))

with headline:
    text.finding(findings.majority_finding(result))
    alpha, tied, kappa = st.columns(3)
    alpha.metric(
        "Krippendorff's alpha",
        number(result.alpha.value, 3),
        help=text.literal(f"1 is perfect and 0 is chance. {findings.alpha_finding(result.alpha)}"),
        border=True,
    )
    tied.metric("Tied items", f"{result.tied_items:,} of {len(dataset.items):,}", border=True)
    kappa.metric("Mean kappa with the majority", number(result.kappa.mean(), 3), border=True)
    if result.alpha.undefined:
        text.inform(findings.alpha_finding(result.alpha))

if len(result.kappa) and trait:
    groups = compare_groups(result.kappa, dataset.groups(trait))
    text.finding(findings.anova_finding(groups))
    chart(kappa_by_group(groups), "kappa-by-group")
    left, right = st.columns([2, 3])
    with left:
        st.subheader("Group means", anchor=False)
        table(groups.groups, "group-means")
    if not groups.undefined:
        with right, st.spinner("Comparing each pair…"):
            st.subheader(
                "Tukey's test", help="With 95% intervals that hold together.", anchor=False
            )
            table(tukey(groups), "tukey")
elif len(result.kappa):
    chart(kappa_histogram(result.kappa), "kappa")
if undefined := len(result.annotators) - len(result.kappa):
    text.note(f"Annotators without a kappa: {undefined:,}. The table below says why.")

st.subheader("The least represented annotators", anchor=False)
text.note("A low kappa can be a consistent perspective as well as noise. Pick a row to see.")
ranked = result.annotators.sort_values(["kappa", "raw_agreement"]).dropna(axis=1, how="all")
if trait:
    ranked.insert(0, "group", dataset.groups(trait))
annotator = pick_row(ranked, "annotators", {"raw_agreement": percent("Raw agreement")}, height=250)
overruled = overruled_labels(dataset, annotator, result.rules)
text.say(f"The majority overrules {annotator} on {len(overruled):,} of their items.")
if len(overruled):
    table(overruled, "overruled", height=280)

tasks = state.workspace().datasets.info(state.dataset_name()).task_names
if len(tasks) > 1:
    st.subheader("Tasks side by side", anchor=False)
    task_comparison.show(tasks, rules)
