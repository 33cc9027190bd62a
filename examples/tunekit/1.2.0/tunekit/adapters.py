def merge_adapter(model, adapter):
    for name, layer in model.layers.items():
        layer.weight += adapter.scale_table[name] * adapter.delta(name)
