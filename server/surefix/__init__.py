"""Indoor Wi-Fi positioning that says how sure it is.

    model = surefix.train("survey.csv")
    fixes = surefix.Locator(model).locate_all(surefix.read_scans("scans.csv")).to_frame()

Each name is imported on first use (PEP 562), so that `import surefix` loads no heavy library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surefix.engine.data.fixes import Fix as Fix
    from surefix.engine.data.fixes import Fixes as Fixes
    from surefix.engine.data.scans import Scans as Scans
    from surefix.engine.data.site_layout import FloorArea as FloorArea
    from surefix.engine.data.site_layout import KnownAp as KnownAp
    from surefix.engine.data.site_layout import SiteLayout as SiteLayout
    from surefix.engine.estimators.baselines.regressor import Regressor as Regressor
    from surefix.engine.evaluation.survey_checks import check_survey as check_survey
    from surefix.engine.locator import Locator as Locator
    from surefix.engine.model import Model as Model
    from surefix.engine.tracking.track import Track as Track
    from surefix.errors import InputError as InputError
    from surefix.formats.ap_file import read_aps as read_aps
    from surefix.formats.model_file import load_model as load_model
    from surefix.formats.model_file import save_model as save_model
    from surefix.formats.report.maps import plot_clusters as plot_clusters
    from surefix.formats.report.maps import plot_error_map as plot_error_map
    from surefix.formats.report.maps import plot_fixes as plot_fixes
    from surefix.formats.report.plots import plot_coverage as plot_coverage
    from surefix.formats.report.plots import plot_error_by_ranges as plot_error_by_ranges
    from surefix.formats.report.plots import plot_error_cdf as plot_error_cdf
    from surefix.formats.scan_file import read_scans as read_scans
    from surefix.formats.scan_file import read_table as read_table
    from surefix.library import evaluate as evaluate
    from surefix.library import train as train

    __version__: str

_NAMES_BY_MODULE = {
    "engine.data.fixes": ("Fix", "Fixes"),
    "engine.data.scans": ("Scans",),
    "engine.data.site_layout": ("FloorArea", "KnownAp", "SiteLayout"),
    "engine.estimators.baselines.regressor": ("Regressor",),
    "engine.evaluation.survey_checks": ("check_survey",),
    "engine.locator": ("Locator",),
    "engine.model": ("Model",),
    "engine.tracking.track": ("Track",),
    "errors": ("InputError",),
    "formats.ap_file": ("read_aps",),
    "formats.model_file": ("load_model", "save_model"),
    "formats.report.maps": ("plot_clusters", "plot_error_map", "plot_fixes"),
    "formats.report.plots": ("plot_coverage", "plot_error_by_ranges", "plot_error_cdf"),
    "formats.scan_file": ("read_scans", "read_table"),
    "library": ("evaluate", "train"),
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:  # a type checker would accept every misspelt name
    __all__ = sorted(_MODULE_BY_NAME)

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
