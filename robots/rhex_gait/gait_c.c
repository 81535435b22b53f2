/* The gait of gait.py, as a native plug-in. Build it in this folder:
 *
 *   cc -O2 -shared -fPIC -o gait_c.so gait_c.c -lm
 *
 * On macOS name the output gait_c.dylib. On Windows: cl /O2 /LD gait_c.c
 */
#include <math.h>

#define PI 3.14159265358979323846
#define SLOW_PHASE (2 * PI / 3)
#define SLOW_RATE 0.4

double phase = 0; /* Each robot gets its own copy of the library, and so of this. */

static double leg_angle(double at) {
    at = remainder(at, 2 * PI);
    double slow = fmin(fabs(at), SLOW_PHASE);
    double fast_rate = (PI - SLOW_RATE * SLOW_PHASE) / (PI - SLOW_PHASE);
    return copysign(SLOW_RATE * slow + fast_rate * (fabs(at) - slow), at);
}

#ifdef _WIN32
__declspec(dllexport)
#endif
void Step(double* input, double* output, double dt, int id) {
    double turn = input[0] - input[1], forward = input[2] - input[3];
    int turning = fabs(turn) > 0.1, way = turning ? -1 : 1;
    phase = remainder(phase + (turning ? turn : forward) * dt, 2 * PI);
    double first = leg_angle(phase), second = leg_angle(way * phase + PI);
    output[0] = output[2] = first;
    output[3] = output[5] = second;
    output[1] = way * second;
    output[4] = way * first;
}
