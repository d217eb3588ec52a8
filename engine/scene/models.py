from engine.scene.nodes import Node


class ModelNode(Node):
    pass


def add_model(scene, file, material, model_scene):
    raise NotImplementedError
