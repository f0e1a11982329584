# For kernel_system alone. In a board package the clocks come from the board's PLL.
create_clock -name kernel_clk -period {{ self.0.period_ns() }} [get_ports clock_reset_clk]
{%- if self.0.manifest.double_clock %}
create_generated_clock -name kernel_clk2x -source [get_ports clock_reset_clk] -multiply_by 2 [get_ports clock_reset2x_clk]
{%- endif %}
derive_clock_uncertainty
