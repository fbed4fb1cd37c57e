/* A ReLU with dropout: the network's own code, as a kernel on a GPU and a host function elsewhere.
 */
#ifndef DARKNET_DROPOUT_H
#define DARKNET_DROPOUT_H

#include <stddef.h>

void load_dropout(void);
void unload_dropout(void);

/* Keeps each positive value whose `chance`, in [0, 1), is at least `rate`, and scales it up. */
void dropout_forward(float* values, const float* chance, size_t count, float rate);

/* Keeps the gradient of each value that the forward pass kept. */
void dropout_backward(float* gradient, const float* values, size_t count, float rate);

#endif
