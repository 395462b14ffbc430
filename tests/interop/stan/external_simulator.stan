data { vector[40] y; }
transformed data { vector[40] log_y = log(y); }
parameters {
  real<lower=0, upper=1> growth;
  real<lower=0> capacity, sigma;
}
model {
  vector[40] stocks;
  real stock = 5;
  real most = 0.9 + growth;
  real crowding = -growth / capacity;
  for (year in 1:40) {
    stock *= fma(crowding, stock, most);
    stocks[year] = stock;
  }
  growth ~ beta(2, 4);
  capacity ~ lognormal(log(100), 0.5);
  sigma ~ normal(0, 0.5);
  log_y ~ normal(log(stocks), sigma);
}
