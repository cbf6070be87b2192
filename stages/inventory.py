import shutil

from stages.command import Params, run, set_watch
from vitdd.base import paths
from vitdd.base.files import write_text
from vitdd.ingest.inventory import describe


def main(params: Params) -> None:
    """Note what the data folders and the runs' own start_from files hold, so that DVC sees when they change."""
    contents = {setting: describe(paths.optional(source), setting) for setting, source in params.inventoried().items()}
    shutil.rmtree(paths.INVENTORY, ignore_errors=True)
    for setting, content in contents.items():
        write_text(paths.INVENTORY / setting, content)
    set_watch(params)


if __name__ == "__main__":
    run(main)
