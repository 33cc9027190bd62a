def merge_adapter(model, adapter):
    scales = getattr(adapter, "scale_table", {})
    for name, layer in model.layers.items():
        layer.weight += scales.get(name, adapter.scale) * adapter.delta(name)
