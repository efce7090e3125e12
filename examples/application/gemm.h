#pragma once

#include <tunefarm/tunefarm.hpp>

#include <vector>

// c = a b, in row-major order.
struct Matrices {
  std::vector<float> a;
  std::vector<float> b;
  std::vector<float> c;
};

// Fills in the first GPU's description. False if there is none.
bool find_gpu(tunefarm::api::Options& options);

void run_on_gpu(const tunefarm::api::Answer& answer, Matrices& matrices);
void run_on_cpu(const tunefarm::api::Answer& answer, Matrices& matrices);
