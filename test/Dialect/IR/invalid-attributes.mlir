// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each case has something that is valid, and then its nearest that is not.

func.func private @a(tensor<?x2xf32> {model.dims = [#model.dim<"n">]})
// expected-error @+1 {{needs one entry of model.dims for each dynamic dimension}}
func.func private @b(tensor<?x?xf32> {model.dims = [#model.dim<"n">]})

// -----

func.func private @a(tensor<2xf32> {model.name = "x"})
// expected-error @+1 {{unknown or malformed attribute "model.name" on argument 0}}
func.func private @b(tensor<2xf32> {model.name = 1})

// -----

func.func private @a(tensor<?xf32> {model.dims = [#model.dim<"n" min 3 max 3>]})
// expected-error @+1 {{dimension "n" cannot be from 3 to 2}}
func.func private @b(tensor<?xf32> {model.dims = [#model.dim<"n" min 3 max 2>]})

// -----

func.func private @a() attributes {model.assume = [#model.assume<d0 lt d1 of ["n", "m"]>]}
// expected-error @+1 {{an assumption needs the name of each symbol that it uses}}
func.func private @b() attributes {model.assume = [#model.assume<d0 lt d1 of ["n"]>]}

// -----

func.func private @a() attributes {host.depth = #model.assume<((((d0)))) of ["n"]>}
// expected-error @+1 {{the expression is too deep}}
func.func private @b() attributes {host.depth = #model.assume<((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((d0)))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))) of ["n"]>}

// -----

func.func private @a(tensor<2xf32, #model.vulkan<texture_width>>)
// expected-error @+1 {{'texture' is not an encoding of the Vulkan back end}}
func.func private @b(tensor<2xf32, #model.vulkan<texture>>)

// -----

func.func private @a(tensor<1x1x1x1x1xf32, #model.vulkan<buffer>>)
// expected-error @+1 {{a texture has at most four dimensions}}
func.func private @b(tensor<1x1x1x1x1xf32, #model.vulkan<texture_width>>)

// -----

func.func private @a(tensor<?x4xf32, #model.vulkan<buffer up to 8x4>>)
// expected-error @+1 {{there must be a bound for each dimension}}
func.func private @b(tensor<?x4xf32, #model.vulkan<buffer up to 8x5>>)

// -----

func.func private @a() attributes {host.storage = #model.vulkan<buffer up to 1x1x1x1x1x1x1x1>}
// expected-error @+1 {{there are more bounds than a tensor has axes}}
func.func private @b() attributes {host.storage = #model.vulkan<buffer up to 1x1x1x1x1x1x1x1x1>}
