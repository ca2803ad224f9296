"""What `--modern` asks of the TypeScript: real fields, only syntax that Node can erase, and imports by real names."""

from contextlib import closing

from orchestrator.inference.evidence import Survey
from orchestrator.inference.rewrites import Rewriter
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.paths import is_typescript

_FIRST_COMPILER = (5, 8, 0)
_RUNNERS: tuple[str, ...] = ("jest", "mocha", "jasmine")
REAL_ENDINGS = "rewriteRelativeImportExtensions"
_OPTIONS = ("erasableSyntaxOnly", REAL_ENDINGS)


def node_options(*, is_published: bool) -> dict[str, bool]:
    """Node erases no types in a package that it has installed, so a published one imports its built files."""
    return dict.fromkeys(_OPTIONS[:1] if is_published else _OPTIONS, True)


def options(project: Project, compiler: tuple[int, int, int]) -> dict[str, bool]:
    """Only where Node itself runs the code, and all of it is ES modules."""
    if not project.settings.modern or compiler < _FIRST_COMPILER or len(project.packages.members) > 1:
        return {}
    if project.merged:
        return {name: True for name in _OPTIONS if project.merged.options.get(name)}
    is_node = all(layout.scripted and not layout.bundled for layout in project.layouts)
    root = project.packages.root
    if not is_node or root.manifest.get("type") != "module" or any(it.endswith(".cjs") for it in project.sources):
        return {}
    return node_options(is_published=root.is_published)


def runners(project: Project) -> list[str]:
    """Those whose globals the tests use, if the tests are migrated too."""
    has_tests = project.settings.type_tests and any(map(project.is_test, project.scope))
    return [name for name in _RUNNERS if has_tests and name in project.packages.dependencies][:1]


def finished(project: Project, survey: Survey, compiler: tuple[int, int, int]) -> Survey:
    """With the drafts as they are to be written. The store keeps the plain ones, which a later survey can follow."""
    targets = {source: target for source, target in project.plan.targets.items() if is_typescript(target)}
    known = {source: it for source in targets if isinstance(it := survey.evidence.get(source), dict)}
    drafts = {targets[source]: draft for source, it in known.items() if isinstance(draft := it.get("draft"), str)}
    with closing(Rewriter()) as rewriter:
        texts = rewriter.finish(
            dict.fromkeys(project.merged.files, "") | drafts,
            fields="classes" not in project.settings.skip_rewrite,
            real_endings=REAL_ENDINGS in options(project, compiler),
        )
    changed = {source: it | {"draft": text} for source, it in known.items() if (text := texts.get(targets[source]))}
    return survey.model_copy(update={"evidence": survey.evidence | changed})
