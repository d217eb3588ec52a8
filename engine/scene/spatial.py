class SpatialIndex:
    def __init__(self, table):
        pass
