import pytest

from procmine.matching.learned.embedding import MULTILINGUAL_MODEL


@pytest.fixture(scope="session")
def multilingual_model():
    """It weighs 460 MB, so the tests that ask for it run only where it has been downloaded."""
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(MULTILINGUAL_MODEL, "model.safetensors"), str):
        pytest.skip(f"use {MULTILINGUAL_MODEL} once to download it")
    return MULTILINGUAL_MODEL
