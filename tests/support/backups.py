from pydantic import SecretStr

from models.runs.reporting import find_run_files
from models.stores.trees import Tree
from models.tables import metadata
from tests.support.reading import read_stored

FRAME = "media/references/gem/v1.0.0/base/frames/0.png"
REBUILT = {"snapshot_object", "snapshot_change", "shared_value"}


def on_postgres(settings, url):
    return settings.model_copy(update={"backend_database_url": SecretStr(url)})


def read_rows(db):
    tables = (table for table in metadata.sorted_tables if table.name not in REBUILT)
    with db.read() as session:
        return {
            table.name: session.connection()
            .execute(table.select().order_by(*table.primary_key))
            .all()
            for table in tables
        }


def read_tree(cabinet, run_id):
    tree = Tree.open(cabinet.artifacts, find_run_files(cabinet.db, run_id).tree.key)
    return {path: read_stored(tree, path).decode() for path in tree.files}
