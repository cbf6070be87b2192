"""Where a backbone's pretrained weights come from."""

from typing import Any

import timm
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError

FILE = "model.safetensors"
TIMEOUT_S = 4
DAY_S = 24 * 3600

# People set a huge time-out to mean none, and the HTTP client overflows on one of over 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, DAY_S)
constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, DAY_S)


def source(name: str) -> dict[str, Any]:
    """Options for `timm.create_model`. Cached weights need no network, and a hub that is silent raises at once.

    Left alone, the hub's client asks about every cached file, and tries again for most of a minute.
    """
    config = timm.get_pretrained_cfg(name)
    if not (config and config.hf_hub_id):
        return {}
    cached = None if config.hf_hub_filename else try_to_load_from_cache(config.hf_hub_id, FILE)
    if isinstance(cached, str):
        return {"pretrained_cfg_overlay": {"file": cached, "custom_load": False}}
    if not constants.HF_HUB_OFFLINE:
        try:
            get_hf_file_metadata(hf_hub_url(config.hf_hub_id, FILE), timeout=TIMEOUT_S)
        except HfHubHTTPError as error:
            if error.response.status_code != 404:  # Some models have their weights under another name.
                raise
    return {}


def downloads(name: str) -> bool:
    """Whether a timm model's weights are cached, or can be."""
    try:
        hf_hub_download(f"timm/{name}", FILE)
    except OSError:
        return False
    return True
