//===- LoadRequest.cpp - An image, and how to compile it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/LoadRequest.h"
#include "Image/Image.h"
#include "Image/Spellings.h"
#include "Support/Errors.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace streamexecutor {

bool mayIncludeFiles(StringRef Source) {
  // Neither space nor a spliced line can hide a word in what is left.
  std::string Dense;
  Dense.reserve(Source.size());
  for (; !Source.empty(); Source = Source.substr(1))
    if (Source.take_front(3) == "?\?/")
      Source = Source.drop_front(2);
    else if (!StringRef(" \t\r\n\f\v\\").contains(Source[0]))
      Dense += Source[0];

  // The word follows some spelling of `#`, or a comment, or `__has`.
  for (const StringRef Word : {"include", "import", "embed"})
    for (size_t At = StringRef(Dense).find(Word); At != StringRef::npos;
         At = StringRef(Dense).find(Word, At + 1)) {
      const StringRef Before = StringRef(Dense).take_front(At);
      for (const StringRef Mark : {"#", "%:", "?\?=", "*/", "has_"})
        if (Before.take_back(Mark.size()) == Mark)
          return true;
    }
  return false;
}

/// As a directive, a definition needs no quoting, of which drivers disagree.
static Expected<std::string> makeDirective(StringRef Definition) {
  static const auto *Head =
      new llvm::Regex("^[A-Za-z_][A-Za-z0-9_]*(\\([A-Za-z0-9_,. ]*\\))?$");
  const auto [Name, Value] = Definition.split('=');
  if (!Head->match(Name))
    return invalidArgument(
        "the definition '{0}' does not begin with a macro's name", Definition);
  const size_t Comment = Value.rfind("/*");
  if (Value.find_first_of("\r\n") != StringRef::npos ||
      (Comment != StringRef::npos && !Value.substr(Comment + 2).contains("*/")))
    return invalidArgument(
        "the definition of {0} has a line break, or an open comment", Name);
  // The empty line ends a value whose last character is a backslash.
  return ("#define " + Name + " " + (Definition.contains('=') ? Value : "1") +
          "\n\n")
      .str();
}

static Expected<std::string> normalizeVersion(StringRef Version) {
  static const auto *Form = new llvm::Regex(
      "^(CL|CL(C\\+\\+))?([0-9]\\.[0-9]|[0-9]{4})?$", llvm::Regex::IgnoreCase);
  if (!Form->match(Version))
    return invalidArgument("'{0}' is not a version of OpenCL C, such as CL2.0",
                           Version);
  Version.consume_front_insensitive("CL");
  return "CL" + Version.upper();
}

Error LoadRequest::takeOpenCLOptions(const se_load_options &Given) {
  if (Given.language_version && *Given.language_version)
    if (Error E =
            normalizeVersion(Given.language_version).moveInto(LanguageVersion))
      return E;
  for (size_t I = 0; I < Given.definition_count; ++I) {
    Expected<std::string> Directive = makeDirective(Given.definitions[I]);
    if (!Directive)
      return Directive.takeError();
    Rewritten += *Directive;
  }
  if (!Rewritten.empty())
    Rewritten += ("#line 1\n" + Original).str();

  MayReadFiles = mayIncludeFiles(getBytes());
  NeedsOptions =
      !LanguageVersion.empty() || (MayReadFiles && Given.include_path_count);
  if (!MayReadFiles)
    return Error::success();
  if (Given.directory && *Given.directory)
    IncludePaths.emplace_back(Given.directory);
  IncludePaths.insert(IncludePaths.end(), Given.include_paths,
                      Given.include_paths + Given.include_path_count);
  for (std::string &Path : IncludePaths) {
    llvm::SmallString<128> Whole(Path);
    if (const std::error_code Failure = llvm::sys::fs::make_absolute(Whole))
      return invalidArgument("cannot find {0}: {1}", Path, Failure.message());
    Path = Whole.str().str();
  }
  return Error::success();
}

Expected<LoadRequest> LoadRequest::make(SE_ImageFormat Format, const char *Data,
                                        size_t Bytes,
                                        const se_load_options &Given) {
  LoadRequest Request;
  Request.Format = Format;
  Request.IsPrivate = Given.flags & SE_LOAD_PRIVATE;
  if (Error E = delimitImage(Format, Data, Bytes).moveInto(Request.Original))
    return E;
  if (Format == SE_IMAGE_OPENCL_C)
    if (Error E = Request.takeOpenCLOptions(Given))
      return E;
  if (Format & (SE_IMAGE_PTX | SE_IMAGE_CUDA_BINARY)) {
    Request.Options.Flags = Given.flags & ~SE_LOAD_PRIVATE;
    Request.Options.Optimization = Given.optimization;
    Request.Options.MaxRegisters = Given.max_registers;
  }
  // A binary's headers do not count its spellings.
  if (Format == SE_IMAGE_CUDA_BINARY && Bytes != SIZE_MAX &&
      !findSpellings(StringRef(Data, Bytes).substr(Request.Original.size()))
           .empty())
    Request.Original = {Data, Bytes};
  return Request;
}

std::string LoadRequest::getOptionsKey() const {
  if (!Options.Flags && !Options.Optimization && !Options.MaxRegisters)
    return LanguageVersion;
  return std::to_string(Options.Flags) + ' ' +
         std::to_string(Options.Optimization) + ' ' +
         std::to_string(Options.MaxRegisters);
}

const SE_LoadOptions *LoadRequest::describeOptions() {
  if (IncludePaths.empty() && getOptionsKey().empty())
    return nullptr;
  ListedPaths.clear();
  for (const std::string &Path : IncludePaths)
    ListedPaths.push_back(Path.c_str());
  Options.StructSize = sizeof(Options);
  Options.IncludePaths = ListedPaths.data();
  Options.IncludePathCount = ListedPaths.size();
  Options.LanguageVersion =
      LanguageVersion.empty() ? nullptr : LanguageVersion.c_str();
  return &Options;
}

} // namespace streamexecutor
