// How a point of a surface has moved, from copies of the tables as they were a frame ago.
#include "geometry/contact.glsl"

vec3 shiftToBefore(Instance instance, Contact contact, Hit hit) {
    vec3 shift = vec3(0.0);
    if (frame.hasMoved != 0u) {
        InstanceBefore before = loadInstanceBefore(hit.row);
        if (before.firstFace != instance.firstFace || before.matrix[0] == vec4(0.0)) return shift; // the row was another's
        shift = vec4(contact.local, 1.0) * (before.matrix - instance.matrix);
    }
    if (frame.hasDeformed != 0u && hit.triangle != NONE) {
        Triangle now = loadTriangle(hit.triangle);
        uvec4 a = fetchTrianglesBefore(3u * hit.triangle), b = fetchTrianglesBefore(3u * hit.triangle + 1u);
        mat3 corners = mat3(uintBitsToFloat(a.xyz), uintBitsToFloat(b.xyz), uintBitsToFloat(fetchTrianglesBefore(3u * hit.triangle + 2u).xyz));
        if (a.w == now.face && b.w == NONE && now.row == NONE) shift += linearPart(instance) * ((corners - now.corners) * weightsOf(hit.place));
    }
    return isFinite(sum(shift)) ? shift : vec3(0.0);
}
