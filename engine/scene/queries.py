class Hit:
    pass


class Queries:
    pass
