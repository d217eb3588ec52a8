"""Keeps fast bodies from passing through thin things.

Rapier's own sweep is only against fixed shapes, and misses some of those at high speeds. Its predicted
contacts stop everything, but also deflect a body that would have passed close by. So they are turned on
only for a step in which a sweep finds something in the way.
"""

import numpy as np
import rapier3d as rapier

from engine.content.rotations import quaternion_to_matrix
from engine.scene.physics.bodies import Bodies
from engine.scene.physics.colliders import GROUPS, Group, isometry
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


def catch_escapes(world: World, bodies: Bodies) -> None:
    """Takes back the step of a frail body whose middle went through an obstacle, as a coin's can."""
    slots, physics = bodies.slots, world.rapier
    obstacles = rapier.QueryFilter(groups=GROUPS[Group.DEBRIS])
    frail = np.flatnonzero(slots["is_awake"] & slots["is_frail"])
    if not len(frail):
        return
    befores, nows = (_middles(slots[pose][frail], slots["middle"][frail]) for pose in ("before", "now"))
    for slot, start, way in zip(frail.tolist(), befores.tolist(), (nows - befores).tolist(), strict=True):
        if found := physics.query_pipeline.cast_ray_and_get_normal(
            rapier.Ray(start, way), 1, True, obstacles
        ):
            collider, hit = found
            if hit.time_of_impact > 0 and physics.rigid_bodies[physics.colliders[collider].parent].is_fixed:
                body, normal = bodies.live[slot], hit.normal
                slots["now"][slot] = slots["before"][slot]
                body.position, body.angvel = isometry(slots["now"][slot]), body.angvel / 2
                body.linvel -= normal * normal.dot(body.linvel)


def _middles(poses: np.ndarray, local: np.ndarray) -> np.ndarray:
    return poses[:, 4:] + np.einsum("nij,nj->ni", quaternion_to_matrix(poses[:, :4]), local)


def _will_hit(world: World, bodies: Bodies, slot: int) -> bool:
    """Sweeps the ball around the body, as a sweep of flat faces can miss. A rolling ball meets no floor."""
    physics, body, record = world.rapier, bodies.live[slot], bodies.slots[slot]
    is_ball = record["radius"] < 0.501 * record["thickness"]
    options = rapier.ShapeCastOptions(max_time_of_impact=1.1 * STEP, stop_at_penetration=not is_ball)
    others = rapier.QueryFilter(groups=GROUPS[bodies.group(slot)], exclude_rigid_body=bodies.handle(slot))
    ball = rapier.SharedShape.ball(record["radius"])
    return physics.query_pipeline.cast_shape(body.position, body.linvel, ball, options, others) is not None
