import torch

from pipeline.features.xclip.precision import best_precision


def test_a_gpu_without_kernels_is_passed_over(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert best_precision() in ("int8", "float32")
    assert "no kernel image" in caplog.text
