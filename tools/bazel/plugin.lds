{
  global: sluice_plugin_init;
  local: *;
};
