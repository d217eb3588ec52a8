// The front or the back of an analytic primitive, wherever along a ray's line it lies.
#include "primitives/primitive.glsl"

Crossing crossingOfSide(uint kind, vec3 origin, vec3 direction, bool isBack) {
    Crossing front = intersectAnalytic(kind, origin, direction, -INFINITE);
    return isBack ? intersectAnalytic(kind, origin, direction, front.distance + SAFETY * abs(front.distance))
                  : front;
}
