//===- Main.cpp - Writes a header of typed kernels ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../SourceFlags.h"
#include "Binding.h"
#include "Image/Image.h"
#include "Image/LoadRequest.h"
#include "OpenCLC/Clang.h"
#include "PTXVersion.h"
#include "Support/Errors.h"
#include "Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace streamexecutor;
using namespace streamexecutor::bindgen;
using llvm::StringRef;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory Category("se-bindgen options");
cl::opt<std::string> InputPath(cl::Positional, cl::Required, cl::desc("FILE"),
                               cl::cat(Category));
cl::opt<std::string> OutputPath("o", cl::Required, cl::value_desc("HEADER"),
                                cl::desc("The header to write"),
                                cl::cat(Category));
cl::opt<std::string>
    Namespace("namespace", cl::value_desc("NAME"),
              cl::desc("By default, the header's stem and _kernels"),
              cl::cat(Category));
cl::list<std::string> Declared(
    "kernel", cl::value_desc("SIGNATURE"),
    cl::desc("A kernel's types, as in 'f(int, const float *, shared int)'"),
    cl::cat(Category));
cl::list<std::string>
    Includes("include", cl::value_desc("HEADER"),
             cl::desc("Declares types that a signature names"),
             cl::cat(Category));
cl::list<std::string> Nameable(
    "type", cl::value_desc("NAME"),
    cl::desc("A struct that an included header declares, to be bound by name"),
    cl::cat(Category));
SourceFlags Source(Category);
cl::opt<std::string> DependencyFile(
    "depfile", cl::value_desc("FILE"),
    cl::desc("List there the files that OpenCL C includes, for make"),
    cl::cat(Category));
cl::opt<std::string>
    PTXVersion("ptx-version", cl::value_desc("X.Y"),
               cl::desc("Lower PTX's version to this, for older drivers"),
               cl::cat(Category));
cl::opt<std::string> Ptxas("ptxas", cl::init("ptxas"),
                           cl::value_desc("PROGRAM"),
                           cl::desc("Checks the code at that version"),
                           cl::cat(Category));

/// Keeps the runs of letters and digits, joined by underscores.
std::string makeIdentifier(StringRef Text) {
  std::string Name;
  for (const char C : Text)
    if (llvm::isAlnum(C) || (!Name.empty() && Name.back() != '_'))
      Name += llvm::isAlnum(C) ? C : '_';
  Name = StringRef(Name).rtrim('_').str();
  return Name.empty() || llvm::isDigit(Name[0]) ? 'k' + Name : Name;
}

/// A string literal, with one line for each of the text's.
std::string quote(StringRef Text) {
  std::string Literal = "\"";
  llvm::raw_string_ostream OS(Literal);
  for (size_t I = 0; I < Text.size(); ++I) {
    // Two question marks may begin a trigraph.
    Text[I] == '?' ? OS << "\\?" : OS.write_escaped(Text.substr(I, 1));
    if (Text[I] == '\n' && I + 1 < Text.size())
      OS << "\"\n    \"";
  }
  return Literal + '"';
}

std::string spellKernel(const Binding &B) {
  if (!B.Doubt.empty())
    return "::streamexecutor::DynamicKernel";
  std::vector<std::string> Types;
  for (const ParameterType &P : B.Parameters)
    Types.push_back(
        "\n    " + (P.Kind == SE_KIND_GLOBAL_MEMORY
                        ? "::streamexecutor::GlobalDeviceMemory<" + P.Name + '>'
                    : P.Kind == SE_KIND_SHARED_MEMORY
                        ? "::streamexecutor::SharedDeviceMemory<" + P.Name + '>'
                        : P.Name));
  return "::streamexecutor::Kernel<" + llvm::join(Types, ",") + '>';
}

std::string writeDeclarations(StringRef Code, const Bindings &All) {
  std::string Text =
      "inline constexpr char Code[] =\n    " + quote(Code) + ";\n";
  llvm::StringSet<> Taken;
  llvm::StringMap<unsigned> Repeats;
  for (const Binding &B : All.Kernels) {
    const std::string Demangled = llvm::demangle(B.Symbol);
    StringRef Plain = StringRef(Demangled).rsplit('(').first;
    Plain.consume_front("void ");
    const std::string Base = makeIdentifier(Plain);
    std::string Name = Base;
    while (!Taken.insert(Name).second)
      Name = Base + '_' + std::to_string(++Repeats[Base] + 1);

    // The suffixes keep every name clear of keywords, of macros and of Code.
    const std::string Form =
        All.Format == SE_IMAGE_PTX
            ? "addCUDAPTXInMemory(" + quote(B.Symbol) + ", {{{" +
                  std::to_string(All.TargetMajor) + ", " +
                  std::to_string(All.TargetMinor) + "}, Code}})"
            : "addOpenCLTextInMemory(" + quote(B.Symbol) + ", Code)";
    Text += "\nusing " + Name + "_kernel = " + spellKernel(B) + ";\n\n";
    Text += "inline ::streamexecutor::MultiKernelLoaderSpec " + Name +
            "_spec() {\n";
    Text += "  return ::streamexecutor::MultiKernelLoaderSpec()\n      ." +
            Form + ";\n}\n";
  }
  return Text;
}

Expected<std::string> writeHeader(StringRef Code, const Bindings &All) {
  const std::string Space =
      Namespace.empty()
          ? makeIdentifier(llvm::sys::path::stem(OutputPath)) + "_kernels"
          : Namespace;
  if (!llvm::Regex("^[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z_][A-Za-z0-9_]*)*$")
           .match(Space))
    return invalidArgument("'{0}' is not a namespace's name", Space);
  std::string Directives = "#include \"streamexecutor/StreamExecutor.h\"\n";
  for (const std::string &Header : Includes) {
    if (Header.find_first_of("\"\n\r\\") != std::string::npos)
      return invalidArgument("'{0}' cannot be named by an #include", Header);
    Directives += "#include \"" + Header + "\"\n";
  }
  std::set<std::string> VendorStructs;
  for (const Binding &B : All.Kernels)
    for (const ParameterType &P : B.Parameters)
      if (B.Doubt.empty() && !P.VendorStruct.empty())
        VendorStructs.insert("struct " + P.VendorStruct + "; // NOLINT\n");
  // Only a program that launches those kernels needs CUDA's headers.
  if (!VendorStructs.empty())
    Directives += '\n' + llvm::join(VendorStructs, "");

  // The hash keeps apart two headers that share a namespace and a kernel's
  // name.
  const std::string Declarations = writeDeclarations(Code, All);
  return llvm::formatv(
      "// Generated by se-bindgen. Do not edit.\n\n#ifndef "
      "SE_BINDINGS_{0}\n#define SE_BINDINGS_{0}\n\n{1}\n"
      "#include <array>\n#include <cstdint>\n\nnamespace {2} {{\ninline "
      "namespace code_{0} {{\n\n{3}\n"
      "} // namespace code_{0}\n} // namespace {2}\n\n#endif\n",
      llvm::utohexstr(llvm::xxHash64(Space + Declarations)), Directives, Space,
      Declarations);
}

/// Sets \p Code to the text that the header is to embed.
Expected<Bindings> readCode(StringRef Image, std::string &Code) {
  Expected<SE_ImageFormat> Format = identifyImage(Image);
  if (!Format)
    return Format.takeError();
  if (*Format != SE_IMAGE_PTX && *Format != SE_IMAGE_OPENCL_C)
    return unsupported("it is a binary, not PTX or OpenCL C");

  const LoadOptions Given = Source.makeOptions(InputPath);
  Expected<LoadRequest> Request =
      LoadRequest::make(*Format, Image.data(), Image.size(),
                        *detail::DescribedOptions(Given).get());
  if (!Request)
    return Request.takeError();
  Code = Request->getBytes().str();
  if (*Format == SE_IMAGE_PTX && !PTXVersion.empty())
    if (Error E = lowerPTXVersion(Request->getBytes(), PTXVersion, Ptxas)
                      .moveInto(Code))
      return E;

  ReadOptions Options = {Declared, Nameable, Request->describeOptions()};
  if (!DependencyFile.empty()) {
    Options.ClangFlags = {"-MMD", "-MF", DependencyFile, "-MQ", OutputPath};
    std::remove(DependencyFile.c_str());
  }
  return readBindings(*Format, Code, Options);
}

std::string quoteForMake(StringRef Path) {
  std::string Quoted;
  for (const char C : Path)
    Quoted.append(C == ' ' || C == '#' ? "\\" : C == '$' ? "$" : "") += C;
  return Quoted;
}

/// Puts the input in the list that Clang wrote, if it ran, under its own name.
Error completeDependencies() {
  const auto Written = llvm::expectedToOptional(readFile(DependencyFile));
  return writeFile(
      DependencyFile,
      quoteForMake(OutputPath) + ": " + quoteForMake(InputPath) +
          (Written
               ? (*Written)->getBuffer().split(openclc::ClangInput).second.str()
               : "\n"));
}

Error generate() {
  auto File = readFile(InputPath);
  if (!File)
    return File.takeError();
  std::string Code;
  Expected<Bindings> All = readCode((*File)->getBuffer(), Code);
  if (!All)
    return addContext(InputPath, All.takeError());
  if (!All->Doubt.empty())
    llvm::errs() << "se-bindgen: warning: only the kernels of --kernel are "
                    "bound, and they are not checked: "
                 << All->Doubt << '\n';
  if (Error E =
          DependencyFile.empty() ? Error::success() : completeDependencies())
    return E;
  for (const Binding &B : All->Kernels)
    if (!B.Doubt.empty())
      llvm::errs() << "se-bindgen: warning: " << B.Symbol
                   << " is bound as a DynamicKernel: " << B.Doubt
                   << "; give its types with --kernel '" << B.Symbol
                   << "(...)'\n";
  Expected<std::string> Header = writeHeader(Code, *All);
  return Header ? writeFile(OutputPath, *Header) : Header.takeError();
}

} // namespace

int main(int Count, char **Arguments) {
  cl::HideUnrelatedOptions(Category);
  cl::ParseCommandLineOptions(
      Count, Arguments,
      "Writes a header that embeds PTX or OpenCL C, with a type and a loader "
      "spec for each kernel.\n");
  Error E = generate();
  if (!E)
    return 0;
  llvm::errs() << "se-bindgen: " << consumeAndGetDetails(std::move(E)).Cause
               << '\n';
  return 1;
}
