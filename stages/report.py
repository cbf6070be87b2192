from stages.command import Params, run
from vitdd.base import paths
from vitdd.report.report import build_report


def main(params: Params) -> None:
    """Build the report page and its figures."""
    build_report(paths.REPORTS)
    print(f"Open {paths.REPORTS / 'index.html'}")


if __name__ == "__main__":
    run(main)
