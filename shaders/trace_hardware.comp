// trace.comp, with ray-tracing hardware doing the walk.
#extension GL_EXT_ray_query : require
#include "geometry/ray_query.glsl"
#define advanceTrace queryHardware
#include "trace.comp"
