// The scene's part in a motion vector: how a point of a surface has moved, from copies of the tables as they
// were a frame ago.
#include "primitives/primitive.glsl"

// In the shape's space. Nothing where the row was another element's, or that was not drawn.
vec3 roundShift(Hit hit, vec3 local) {
    uvec3 texels = texelsOf(hit.kind, hit.primitive);
    Round now = loadRound(hit.kind, hit.primitive),
          before = Round(uintBitsToFloat(fetchPreviousTriangles(texels.x)),
                         uintBitsToFloat(fetchPreviousTriangles(texels.y)));
    if (fetchPreviousTriangles(texels.z).zw != fetchTriangles(texels.z).zw || before.a.w + before.b.w == 0.0)
        return vec3(0.0);
    float share = shareAlong(hit.kind, now, local);
    vec4 ball = ballAt(now, share), change = ballAt(before, share) - ball;
    return change.xyz + change.w * unitOr(local - ball.xyz, vec3(0.0));
}

vec3 shiftToPrevious(Instance instance, SurfaceInteraction interaction, Hit hit) {
    vec3 shift = vec3(0.0);
    if (integrator.hasMoved != 0u) {
        PreviousInstance before = loadPreviousInstance(hit.instanceId);
        if (before.firstFace != instance.firstFace || before.matrix[0] == vec4(0.0))
            return shift; // the row was another's
        shift = vec4(interaction.local, 1.0) * (before.matrix - instance.matrix);
    }
    if (integrator.hasDeformed != 0u && hit.kind == PRIMITIVE_TRIANGLES) {
        Triangle now = loadTriangle(hit.primitive);
        uvec4 a = fetchPreviousTriangles(3u * hit.primitive),
              b = fetchPreviousTriangles(3u * hit.primitive + 1u);
        mat3 corners = mat3(uintBitsToFloat(a.xyz), uintBitsToFloat(b.xyz),
                            uintBitsToFloat(fetchPreviousTriangles(3u * hit.primitive + 2u).xyz));
        if (a.w == now.face && b.w == NONE && now.instanceId == NONE)
            shift += linearPart(instance) * ((corners - now.corners) * weightsOf(hit.barycentrics));
    }
    if (integrator.hasDeformed != 0u && isRound(hit.kind))
        shift += linearPart(instance) * roundShift(hit, interaction.local);
    return isFinite(sum(shift)) ? shift : vec3(0.0);
}
