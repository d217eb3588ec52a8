"""Keeps fast bodies from passing through thin things.

Rapier's own sweep is only against fixed shapes, and misses some of those at high speeds. Its predicted
contacts stop everything, but also deflect a body that would have passed close by. So they are turned on
only for a step in which a sweep finds something in the way.
"""

import numpy as np
import rapier3d as rapier

from engine.scene.physics.bodies import Bodies
from engine.scene.physics.colliders import GROUPS
from engine.scene.physics.world import PREDICTION, STEP, World

MOST_SWEPT = 64  # among more, nobody sees one of them swerve


def foresee_hits(world: World, bodies: Bodies) -> None:
    slots = bodies.slots
    predicts = slots["is_awake"] & (slots["stride"] > slots["thickness"] / 4)
    fast = np.flatnonzero(predicts)
    if 0 < len(fast) <= MOST_SWEPT:
        if world.is_disturbed:
            world.rapier.update_query_pipeline()
        predicts[fast] = [_will_hit(world, bodies, slot) for slot in fast.tolist()]
    for slot in np.flatnonzero(predicts != slots["predicts"]).tolist():
        body = bodies.live[slot]
        body.soft_ccd_prediction = PREDICTION if predicts[slot] else 0
        if predicts[slot]:  # or its box in the broad phase would grow only after this step
            for handle in body.colliders:
                collider = world.rapier.colliders[handle]
                collider.position_wrt_parent = collider.position_wrt_parent
    slots["predicts"] = predicts


def _will_hit(world: World, bodies: Bodies, slot: int) -> bool:
    """Sweeps the ball around the body, as a sweep of flat faces can miss. A rolling ball meets no floor."""
    physics, body, record = world.rapier, bodies.live[slot], bodies.slots[slot]
    is_ball = record["radius"] < 0.501 * record["thickness"]
    options = rapier.ShapeCastOptions(max_time_of_impact=1.1 * STEP, stop_at_penetration=not is_ball)
    others = rapier.QueryFilter(groups=GROUPS[bodies.group(slot)], exclude_rigid_body=bodies.handle(slot))
    ball = rapier.SharedShape.ball(record["radius"])
    return physics.query_pipeline.cast_shape(body.position, body.linvel, ball, options, others) is not None
