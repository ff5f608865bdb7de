import pytest

from textcat_cli.encoders.sources import has_extra


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTCAT_VECTOR_CACHE", str(tmp_path / "vectors"))


@pytest.fixture(scope="session")
def extra():
    if not has_extra("encoders"):
        pytest.skip("the extra `encoders` is not installed")


@pytest.fixture(scope="session")
def tiny(extra, tmp_path_factory, stories):
    """The folder of a one-layer BERT with random weights, which knows the words of `stories`."""
    import torch
    import transformers

    words = sorted(
        {word for text, _ in stories(300) for word in text.split()} | {"a", "query", ":"}
    )
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=48,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=32,
    )
    folder = tmp_path_factory.mktemp("encoders") / "tiny"
    torch.manual_seed(0)
    model = transformers.BertModel(config)
    # So that the words decide a text's vector, and not their positions.
    torch.nn.init.normal_(model.get_input_embeddings().weight)
    model.save_pretrained(folder)
    ids = {word: number for number, word in enumerate(vocabulary)}
    transformers.BertTokenizer(vocab=ids, model_max_length=32).save_pretrained(folder)
    return folder
