class Interaction:
    def __init__(self) -> None:
        pass
