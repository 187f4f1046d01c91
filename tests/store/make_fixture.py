"""Write a populated database of this release's format. Run it once for each new format."""

import io
import tempfile
from pathlib import Path

import exemplar_store
from exemplar_store.store.tables import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")
NOUNS = """singular,gender,tags,note,n,plural
Haus,N,place_thing,,3,Häuser
Frau,F,person,old,2,Frauen
Tag,M,,,0,Tage
Wald,M,place,,1,Wälde
Fehler,M,,,1,Fehler
""".encode()
EVENTS = b"cues\toutcomes\nh_a_n_d\thand_sg\nh_a_n_d_s\thand_pl\n"


def populate(store):
    """Every source is a stream, so that the log holds no path."""
    nouns = store.ingest(
        "nouns",
        io.BytesIO(NOUNS),
        batch_key="first",
        ignore="note",
        frequency="n",
        sets={"tags": "_"},
        missing="?",
        derive="singular:suffix=2",
        inflect="singular:plural",
    )
    nouns.forget(label="Fehler", purge=True)
    nouns.correct({"singular": "Wald"}, {"plural": "Wälder"})
    nouns.alter(rename={"gender": "genus"}, add="dialect")
    nouns.add({"singular": "Bub", "genus": "M", "dialect": "south", "plural": "Buben"})
    nouns.forget(label="Frau")
    store.ingest("events", io.BytesIO(EVENTS), stream="feed")


if __name__ == "__main__":
    FIXTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, exemplar_store.open(f"{folder}/new.db") as store:
        populate(store)
        store.backup(FIXTURES / f"{FORMAT}.sqlite")
