//===- Bindings.c - What another language's binding calls -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

static const SE_ElementType Doubles = {SE_ELEMENT_FLOAT, 8};

/// put<float> has a mangled name, which tells its types.
static void checkTypes(const Client *C) {
  se_module *Module;
  se_kernel *Put;
  OK(se_module_load_file(C->Device, C->PTXPath, &Module));
  OK(se_module_get_kernel(Module, "put", &Put));
  se_parameter_role Roles[2] = {{.struct_size = sizeof(*Roles)}};
  OK(se_kernel_get_roles(Put, Roles, 2));
  CHECK(Roles[0].elements.Kind == SE_ELEMENT_FLOAT && !Roles[0].is_read_only);
  CHECK(Roles[1].number.Kind == SE_ELEMENT_FLOAT && Roles[1].number.Bytes == 4);

  const se_argument_type Types[] = {Signature[1], Signature[0]};
  SE_ElementType Elements[2] = {Roles[0].elements};
  OK(se_kernel_check_elements(Put, Types, Elements, 2));
  Elements[0] = Doubles;
  FAILS(se_kernel_check_elements(Put, Types, Elements, 2),
        SE_ERROR_INVALID_ARGUMENT);

  se_memory X = makeFloats(C->Stream, 0);
  se_argument_list *List;
  OK(se_argument_list_create(NULL, &List));
  OK(se_argument_list_set(List, 0, Types[0], &X, sizeof(void *)));
  OK(se_argument_list_set(List, 1, Types[1], &(float){1}, sizeof(float)));
  OK(se_argument_list_set_elements(List, 0, Doubles));
  FAILS(se_launch_list(C->Stream, Put, &Shape, List),
        SE_ERROR_INVALID_ARGUMENT);
  FAILS(se_stream_take_error(C->Stream), SE_ERROR_INVALID_ARGUMENT);
  se_release(List);
  se_memory_release(&X);
  se_release(Put);
  se_release(Module);
}

void checkBindings(const Client *C) {
  OK(se_kernel_check_signature(C->Saxpy, Signature, 3));
  FAILS(se_kernel_check_signature(C->Saxpy, Signature + 1, 2),
        SE_ERROR_INVALID_ARGUMENT);

  se_memory X = makeFloats(C->Stream, 1), Y = makeFloats(C->Stream, 1);
  const float A = 2;
  const void *const Addresses[] = {&A, &X, &Y};
  const size_t Sizes[] = {sizeof(A), sizeof(void *), sizeof(void *)};
  const uint8_t Types[] = {SE_ARGUMENT_VALUE, SE_ARGUMENT_GLOBAL_MEMORY,
                           SE_ARGUMENT_GLOBAL_MEMORY};
  const se_memory *const Memory[] = {&X, &Y};
  se_arguments Arguments = {
      {sizeof(SE_Arguments), 3, Addresses, Sizes, Types, Addresses, 0},
      Signature,
      Memory,
      2,
      false};
  OK(se_launch_typed(C->Stream, C->Saxpy, &Shape, &Arguments));
  OK(se_launch_prechecked(C->Stream, C->Saxpy, &Shape, &Arguments));
  CHECK(holds(&X, 7));

  se_argument_list *List, *Copy;
  OK(se_argument_list_create(NULL, &List));
  for (size_t I = 0; I < 3; ++I)
    OK(se_argument_list_set(List, I, Signature[I], Addresses[I], Sizes[I]));
  se_memory_release(&Y);
  OK(se_argument_list_create(List, &Copy));
  OK(se_argument_list_set(Copy, 0,
                          (se_argument_type){SE_KIND_ANY_VALUE, 4, false},
                          &(float){10}, 4));
  OK(se_launch_list(C->Stream, C->Saxpy, &Shape, Copy));
  OK(se_argument_list_describe(List, &Arguments));
  CHECK(Arguments.packed.Count == 3 && Arguments.memory_count == 2 &&
        Arguments.types[2].is_read_only);
  OK(se_launch_typed(C->Stream, C->Saxpy, &Shape, &Arguments));
  se_release(List);
  se_release(Copy);
  CHECK(holds(&X, 143));
  se_memory_release(&X);

  if (describe(C->Device)->ImageFormats & SE_IMAGE_PTX)
    checkTypes(C);
}
