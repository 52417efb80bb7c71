"""The real catalog, as the snapshot shows it."""

from contextlib import closing

from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.config.settings import Settings
from models.snapshot.verify import verify_snapshot
from tests.support.factory import Factory
from tests.support.snapshots import sync_snapshot


def test_a_run_of_every_real_variant_verifies(shared, tmp_path):
    settings = Settings(data_dir=tmp_path, backend_checkout=shared / "real", env="prod")
    with closing(Cabinet.open(settings)) as cabinet:
        ingest_catalog(cabinet)
        factory, snapshot = Factory(cabinet), sync_snapshot(cabinet)
        variants = [
            (case, each) for case in snapshot.cases() for each in snapshot.case(case).variants
        ]
        for case, variant in variants:
            failed = [point.id for point in variant.rubric.points[::3]]
            factory.published(
                case=case.slug, version=case.version, variant=variant.slug, fail=failed
            )

        snapshot = sync_snapshot(cabinet)

        assert verify_snapshot(snapshot).faults == []
    assert snapshot.index.run_count == len(variants)
    carom = [
        each.total_weight
        for case, each in variants
        if (case.slug, case.version) == ("pong", "v1.1.1")
    ]
    assert sorted(carom) == [16, 17, 20]
