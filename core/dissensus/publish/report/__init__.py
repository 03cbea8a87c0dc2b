"""The report: the pages' results as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import date
from functools import partial
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from dissensus.agreement.significance import MIN_GROUP
from dissensus.findings.record import Finding
from dissensus.models.progress import Progress, Step, silently
from dissensus.publish.privacy import Privacy, public_view
from dissensus.publish.report import agreement, audit, bias, clusters, dataset, models, moderation
from dissensus.publish.report.blocks import Section, Text, or_why_not
from dissensus.publish.report.inputs import ReportInputs

SECTIONS = {
    "The dataset": dataset.dataset_section,
    "Data statement": dataset.statement_section,
    "Agreement": agreement.agreement_section,
    "Groups": agreement.groups_section,
    "Clusters": clusters.clusters_section,
    "Models": models.models_section,
    "Outside judges": audit.judges_section,
    "Rationales": models.rationales_section,
    "Bias": bias.bias_section,
    "Moderation": moderation.moderation_section,
}


def render_report(inputs: ReportInputs, progress: Progress = silently) -> str:
    """Every section, as one HTML page. A section that can't be had says why."""
    sections = []
    for done, (title, blocks) in enumerate(SECTIONS.items()):
        progress(Step(f"Writing: {title}", done, len(SECTIONS)))
        if content := list(or_why_not(blocks(inputs))):
            sections.append(Section(title, content))
    return render(inputs, sections)


def render(inputs: ReportInputs, sections: Sequence[Section]) -> str:
    """The page. Its policy lets it fetch nothing, and run no script but these two."""
    scripts = [get_plotlyjs(), _asset("page.js")]
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_hash, scripts))}; "
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    withheld = [
        block.words
        for section in sections
        for block in section.blocks
        if isinstance(block, Text) and block.style == "withheld"
    ]
    jinja = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=partial(_published, inputs.privacy),
    )
    return jinja.from_string(_asset("page.html")).render(
        inputs=inputs,
        filters=public_view(inputs.view, inputs.whole).selection.describe(),
        sections=sections,
        withheld=withheld,
        smallest=MIN_GROUP,
        today=date.today().isoformat(),
        policy=policy,
        style=_asset("page.css"),
        scripts=scripts,
    )


def _published(privacy: Privacy, value: object) -> object:
    """Whatever the template prints passes through here, so no finding escapes the rule."""
    if isinstance(value, list | tuple):
        return " ".join(str(_published(privacy, each)) for each in value if each)
    return privacy.published(value) if isinstance(value, Finding) else value


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
