"""Public data sets, each fetched once from its home and checked. FEATVIZ_DATA names the folder that keeps them.

- Banking77, by Casanueva and others (2020), under CC BY 4.0.
- IBM's sample of a fictional telephone company's customers, under Apache 2.0.
- Universal NER's English Web Treebank, by Mayhew and others (2024), under CC BY-SA 4.0.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pooch

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_GITHUB = "https://raw.githubusercontent.com"
_BANKING = f"{_GITHUB}/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
_TELCO = f"{_GITHUB}/IBM/telco-customer-churn-on-icp4d/d5371f5d83a446ad5673cbcca3b814b926491f8a/data"
_ENTITIES = f"{_GITHUB}/UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4"

FILES = pooch.create(
    path=pooch.os_cache("featviz_widget"),
    env="FEATVIZ_DATA",
    base_url="",
    urls={
        "banking_train.csv": f"{_BANKING}/train.csv",
        "banking_test.csv": f"{_BANKING}/test.csv",
        "telco.csv": f"{_TELCO}/Telco-Customer-Churn.csv",
        "uner_ewt_dev.tsv": f"{_ENTITIES}/en_ewt-ud-dev.iob2",
    },
    registry={
        "banking_train.csv": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
        "banking_test.csv": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
        "telco.csv": "16320c9c1ec72448db59aa0a26a0b95401046bef5d02fd3aeb906448e3055e91",
        "uner_ewt_dev.tsv": "4b2e82bba95bd9ccb890ea0440449ac183d0a1ace3d468666e3c871daccf5f7e",  # as it is kept
    },
)


def banking(split: str = "train") -> pd.DataFrame:
    """Customers' messages as `text`, and their 77 intents as `category`. The split is "train" or "test"."""
    return pd.read_csv(FILES.fetch(f"banking_{split}.csv"))


def banking_embeddings(split: str = "train") -> np.ndarray:
    """The `ENCODER`'s unit vector for each message. They are computed once, and kept beside the data."""
    path = FILES.abspath / f"banking_{split}_minilm.npy"
    if not path.exists():
        np.save(path, embed(banking(split).text.tolist()))
    return np.load(path)


def embed(texts: list[str]) -> np.ndarray:
    return _encoder().encode(texts, batch_size=64, normalize_embeddings=True)


@cache
def _encoder() -> object:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODER, device="cpu")


def telco() -> pd.DataFrame:
    """7,043 customers, and whether each left as `Churn`. The blanks of `TotalCharges` are NaN."""
    return pd.read_csv(FILES.fetch("telco.csv"), na_values=" ")


def entities() -> tuple[list[list[str]], list[list[str]]]:
    """The words of 2,001 sentences from the web, and their tags."""
    text = Path(FILES.fetch("uner_ewt_dev.tsv", downloader=_download_tags)).read_text("utf-8")
    sentences = [[line.split("\t") for line in block.split("\n")] for block in text.strip("\n").split("\n\n")]
    return [[word for _, word, _ in each] for each in sentences], [[tag for *_, tag in each] for each in sentences]


def _download_tags(url: str, output_file: str, source: pooch.Pooch) -> None:
    """Keep the first three columns, and no comments."""
    pooch.HTTPDownloader()(url, output_file, source)
    lines = Path(output_file).read_bytes().split(b"\n")
    Path(output_file).write_bytes(b"\n".join(b"\t".join(x.split(b"\t")[:3]) for x in lines if not x.startswith(b"#")))
