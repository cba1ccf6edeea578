// The same posterior as panelwise's uto-ueno, in the coordinates that uto_ueno.py explains.
data {
  int N, J, I, R, D;
  array[N] int person, task, rater, below, above;
  vector[D] centre;
  real centred;
}
parameters {
  sum_to_zero_vector[J] ability_gap;
  sum_to_zero_vector[R] severity_raw, consistency_raw;
  vector[3] sample_means;
  vector[I] log_discrimination;
  array[I] ordered[D] edges;
  real<lower=0> ability_variance, severity_variance, consistency_variance, discrimination_variance;
  real discrimination_mean;
  vector[D] edges_mean;
  vector<lower=0>[D] chi_squares;
  vector[choose(D, 2)] off_diagonal;
}
transformed parameters {
  real severity_sd = sqrt(severity_variance), log_consistency_sd = sqrt(consistency_variance);
  vector[R] severity = severity_raw * severity_sd ^ (1 - centred);
  vector[R] log_consistency = consistency_raw * log_consistency_sd ^ (1 - centred);
}
model {
  real scale = exp(mean(log_discrimination)), unit = sqrt(ability_variance) / scale, unit_variance = square(unit);
  ability_variance ~ inv_gamma(2, 1);
  severity_variance ~ inv_gamma(1, 0.1 / unit_variance);
  consistency_variance ~ inv_gamma(1.5, 0.08);
  discrimination_variance ~ inv_gamma(2, 0.15);
  sample_means ~ std_normal();
  ability_gap ~ normal(0, scale);
  severity_raw ~ normal(0, severity_sd ^ centred);
  consistency_raw ~ normal(0, log_consistency_sd ^ centred);
  target += log(scale) + centred * log(severity_sd * log_consistency_sd);

  discrimination_mean ~ normal(log(ability_variance) / 2, sqrt(1.25));
  log_discrimination ~ normal(discrimination_mean + sample_means[3] * log_consistency_sd / sqrt(R),
                              sqrt(discrimination_variance));

  matrix[D, D] bartlett = diag_matrix(sqrt(chi_squares));
  int next = 1;
  for (row in 2:D) for (column in 1:(row - 1)) {
    bartlett[row, column] = off_diagonal[next];
    next += 1;
  }
  off_diagonal ~ std_normal();
  chi_squares ~ chi_square(D + 4 - linspaced_vector(D, 1, D));
  edges_mean ~ multi_normal(centre / unit, add_diag(rep_matrix(2, D, D), 4) / unit_variance);
  real offset_ = sample_means[1] * scale / sqrt(J) - sample_means[2] * severity_sd / sqrt(R);
  vector[I * (D + 2)] padded;
  for (i in 1:I) {
    target += sum(log(unit * diagonal(bartlett)))
              - 0.5 * unit_variance * dot_self((edges[i] + offset_ - edges_mean)' * bartlett);
    padded[((i - 1) * (D + 2) + 1):(i * (D + 2))] = append_row(-100, append_row(edges[i], 100));
  }

  vector[R] consistency = exp(log_consistency);
  vector[I] discrimination = exp(log_discrimination) / scale;
  vector[N] slope = discrimination[task] .* consistency[rater];
  vector[N] location = ability_gap[person] - severity[rater];
  target += sum(log(inv_logit(slope .* (location - padded[below])) - inv_logit(slope .* (location - padded[above]))));
}
